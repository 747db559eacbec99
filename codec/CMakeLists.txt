if(EMSCRIPTEN)
    set(conversions web)
else()
    set(conversions native)
endif()
reality_library(codec FOLDERS . crypto json system text ${conversions}
    PRIVATE nlohmann_json::nlohmann_json PkgConfig::sodium PkgConfig::utf8proc)
