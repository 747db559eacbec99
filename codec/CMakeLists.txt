reality_library(codec FOLDERS . crypto json system text
    PRIVATE nlohmann_json::nlohmann_json PkgConfig::sodium PkgConfig::utf8proc)
