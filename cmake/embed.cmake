# Writes the bytes of `file`, and a zero, as the body of a C initialiser, into NAME.inc in the
# current build directory. A string literal could be longer than ISO C promises to accept.
function(clferry_embed file)
    get_filename_component(name ${file} NAME)
    file(READ ${file} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc CONTENT "${bytes}0\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
