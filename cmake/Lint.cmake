# The `tidy` target, and `tidy-<target>` for one target.
#
# clang-tidy spends most of its time in the standard headers, so it reads all the sources of a folder
# as one unit. File-local names must therefore differ within a folder. The static analyser looks into
# included sources only when the unit's name holds "UnifiedSource".

find_program(CLANG_TIDY clang-tidy)
add_custom_target(tidy)

function(reality_lint target)
    if(NOT CLANG_TIDY OR NOT PROJECT_IS_TOP_LEVEL)
        return()
    endif()
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source PARENT_PATH folder)
        file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
        string(MAKE_C_IDENTIFIER ${folder} unit)
        list(APPEND units ${unit})
        string(APPEND includes_${unit} "#include \"${source}\"\n")
    endforeach()
    list(REMOVE_DUPLICATES units)

    set(directories $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    set(directories "$<FILTER:${directories},EXCLUDE,^/usr/include$>")
    set(definitions $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
    foreach(unit IN LISTS units)
        set(file ${PROJECT_BINARY_DIR}/tidy/${target}/UnifiedSource_${unit}.cpp)
        file(CONFIGURE OUTPUT ${file} CONTENT "${includes_${unit}}" @ONLY)
        # Following every path through a test's assertions takes minutes and finds nothing.
        set(exceptions "")
        if(unit MATCHES "^tests")
            set(exceptions --checks=-clang-analyzer-*)
        endif()
        # An object file is rebuilt whenever a header that it reads changes, so it stands for them all.
        add_custom_command(OUTPUT ${file}.passed
            COMMAND ${CLANG_TIDY} --quiet --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy ${exceptions}
                --header-filter=^${PROJECT_SOURCE_DIR}/ ${file} -- -std=c++20 -fno-caret-diagnostics
                -Xclang -analyzer-config -Xclang mode=shallow
                "-I$<JOIN:${directories},;-I>" "-D$<JOIN:${definitions},;-D>"
            COMMAND ${CMAKE_COMMAND} -E touch ${file}.passed
            DEPENDS $<TARGET_OBJECTS:${target}> ${file} ${PROJECT_SOURCE_DIR}/.clang-tidy
            COMMENT "clang-tidy ${unit}"
            COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND stamps ${file}.passed)
    endforeach()
    add_custom_target(tidy-${target} DEPENDS ${stamps})
    add_dependencies(tidy tidy-${target})
endfunction()
