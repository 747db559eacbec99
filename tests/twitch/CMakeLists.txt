reality_node_tests(twitch)
