reality_library(twitch_network FOLDERS network PUBLIC reality::net
    PRIVATE reality::server reality::source_common Boost::headers OpenSSL::SSL Threads::Threads)
# As for the server.
target_compile_definitions(reality_twitch_network PRIVATE BOOST_DISABLE_ASSERTS)

reality_library(twitch FOLDERS . PUBLIC reality::kit PRIVATE reality::source_common reality::twitch_network reality::client Threads::Threads)
