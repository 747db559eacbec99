# Some of these drive the chromium on PATH. On PostgreSQL there are two instances.
reality_node_tests(console BOTH_STORES)
