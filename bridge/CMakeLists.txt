add_subdirectory(tokens)
