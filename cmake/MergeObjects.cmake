# A script: links OBJECTS into the one object OUTPUT, in which only reality_* stays global. A game can then
# link the static library beside its own copy of anything that is inside, such as another nlohmann/json.

# Groups are dissolved, or the game's linker would drop our copy of a template in favour of its own.
execute_process(COMMAND ${LINKER} --relocatable --force-group-allocation -o ${OUTPUT}.whole ${OBJECTS}
    COMMAND_ERROR_IS_FATAL ANY)

# objcopy can make GCC's "unique" symbols local only once they are weak.
execute_process(COMMAND ${NM} --portability ${OUTPUT}.whole OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[^ \n]+ u " unique "\n${symbols}")
if(unique)
    list(TRANSFORM unique REPLACE "\n(.+) u " "--weaken-symbol=\\1")
    execute_process(COMMAND ${OBJCOPY} ${unique} ${OUTPUT}.whole COMMAND_ERROR_IS_FATAL ANY)
endif()

execute_process(COMMAND ${OBJCOPY} --wildcard --keep-global-symbol=reality_* ${OUTPUT}.whole ${OUTPUT}
    COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${OUTPUT}.whole)
