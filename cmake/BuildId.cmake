# Run as a script: writes OUTPUT, a header with a hash of SALT and of the files
# in SOURCES. An image is only loaded by the build that has the same hash.

set(hashes "${SALT}")
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING "${hash}" 0 16 id)
file(WRITE "${OUTPUT}" "#define DJ_BUILD_ID 0x${id}U\n")
