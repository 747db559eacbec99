# Compiler settings shared by every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Most of a compilation goes to the standard headers, so sources are compiled several at a time.
if(PROJECT_IS_TOP_LEVEL)
    option(CMAKE_UNITY_BUILD "Compile a target's sources together" ON)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With a base directory, checkouts in different places share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(NOT MSVC)
    # Designated initialisers leave members to their defaults on purpose.
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor
        -Wno-missing-field-initializers -Wno-sign-conversion -fstack-protector-strong)
    # GCC 12 reports overlaps that cannot happen inside std::string's operator+ (GCC bug 105651).
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
    # In a unity build GCC takes every source for a header.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(WIN32)
    add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
    # MinGW keeps the stack protector in a library of its own.
    add_link_options($<$<CXX_COMPILER_ID:GNU>:-fstack-protector-strong>)
elseif(EMSCRIPTEN)
    # For a smaller download. The linker needs no -flto, which would rebuild the system's libraries.
    add_compile_options(-fwasm-exceptions "$<$<COMPILE_LANGUAGE:CXX>:-flto;-fno-rtti>")
    add_link_options(-fwasm-exceptions)
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${REALITY_WARNINGS_AS_ERRORS})

if(REALITY_SANITIZE)
    add_compile_options(-fsanitize=${REALITY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    # Instrumented code makes GCC's flow analysis guess, and it cannot instrument Asio's fences.
    add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-tsan>")
    # Clang 14 cannot assemble a coroutine that has this check.
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
    add_link_options(-fsanitize=${REALITY_SANITIZE})
endif()
