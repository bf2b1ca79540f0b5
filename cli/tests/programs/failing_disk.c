/* For tests to preload. It counts the calls that put something on a disk, over all processes, in
 * the file $DISK_COUNTER. What $DISK_FAULT names happens at the call number $DISK_FAULT_AT:
 *
 *   once        that call finds the disk full
 *   full        so do all later ones
 *   interrupt   the first process gets Ctrl-C
 */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static struct {
  long calls;
  pid_t first_process;
}* shared;
static const char* fault;
static long fault_at;

__attribute__((constructor)) static void start(void) {
  const int file = REAL(open)(getenv("DISK_COUNTER"), O_RDWR);
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared->first_process == 0) shared->first_process = getpid();
  fault = getenv("DISK_FAULT");
  fault_at = strtol(getenv("DISK_FAULT_AT"), NULL, 10);
}

static bool fails(void) {
  if (shared == NULL) return false;
  const long call = __atomic_add_fetch(&shared->calls, 1, __ATOMIC_RELAXED);
  if (call < fault_at || (call > fault_at && strcmp(fault, "full") != 0)) return false;
  if (strcmp(fault, "interrupt") == 0) {
    kill(shared->first_process, SIGINT);
    usleep(120000); /* For it to be seen while this call is under way. */
    return false;
  }
  errno = ENOSPC;
  return true;
}

/* Files in memory have no name, and the test itself reads the standard streams. */
static bool fails_on(int file) {
  struct stat status;
  return file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_nlink > 0 && fails();
}

static bool fails_to_make(const char* path) {
  return access(path, F_OK) != 0 && fails();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return (flags & O_CREAT) != 0 && fails_to_make(path) ? -1 : REAL(open)(path, flags, mode);
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

ssize_t write(int file, const void* bytes, size_t count) {
  return fails_on(file) ? -1 : REAL(write)(file, bytes, count);
}
ssize_t writev(int file, const struct iovec* pieces, int count) {
  return fails_on(file) ? -1 : REAL(writev)(file, pieces, count);
}
ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t offset) {
  return fails_on(file) ? -1 : REAL(pwrite64)(file, bytes, count, offset);
}
int posix_fallocate(int file, off_t offset, off_t count) {
  return fails_on(file) ? ENOSPC : REAL(posix_fallocate)(file, offset, count);
}
int fsync(int file) {
  return fails_on(file) ? -1 : REAL(fsync)(file);
}
int mkdir(const char* path, mode_t mode) {
  return fails_to_make(path) ? -1 : REAL(mkdir)(path, mode);
}
char* mkdtemp(char* pattern) {
  return fails() ? NULL : REAL(mkdtemp)(pattern);
}
int link(const char* from, const char* to) {
  return fails() ? -1 : REAL(link)(from, to);
}
int symlink(const char* from, const char* to) {
  return fails() ? -1 : REAL(symlink)(from, to);
}
/* A name that is there already needs no room. */
int rename(const char* from, const char* to) {
  return fails_to_make(to) ? -1 : REAL(rename)(from, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
