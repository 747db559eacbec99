reality_library(net FOLDERS net PUBLIC reality::kit PRIVATE Boost::headers CURL::libcurl Threads::Threads)
# Beast 1.81 asserts, wrongly, that the last chunk of a body never arrives in small pieces.
target_compile_definitions(reality_net PRIVATE BOOST_DISABLE_ASSERTS)

reality_library(subscriptions FOLDERS feed mqtt PUBLIC reality::net PRIVATE PkgConfig::mosquitto PkgConfig::pugixml)

reality_program(reality-connector FOLDERS . exec LINK reality::kit reality::subscriptions)
