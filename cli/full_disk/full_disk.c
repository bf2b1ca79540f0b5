/* For tests to preload: a disk on which no file that SQLite writes grows beyond $ROOM bytes. */

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t offset) {
  const char* room = getenv("ROOM");
  if (room != NULL && offset + (off64_t)count > strtoll(room, NULL, 10)) {
    errno = ENOSPC;
    return -1;
  }
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}
