reality_node_tests(twitch-stored BOTH_STORES)
