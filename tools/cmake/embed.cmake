# Writes OUTPUT: a C table called NAME that holds the text of each of FILES, which lie under ROOT.
set(arrays "")
set(entries "")
set(number 0)
string(REPLACE "," ";" FILES "${FILES}")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char text${number}[] = {${bytes}0};\n")
  string(APPEND entries "    {\"${name}\", (const char *)text${number}},\n")
  math(EXPR number "${number} + 1")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/embedded.h\"\n${arrays}const EmbeddedFile ${NAME}[] = {\n${entries}    {0, 0}};\n")
