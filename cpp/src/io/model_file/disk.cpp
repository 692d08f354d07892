#include "io/model_file/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "base/text.hpp"
#include "driftmf/error.hpp"

namespace driftmf::model_file {
namespace {

namespace fs = std::filesystem;

/// The result of a system call, which is made again if a signal interrupts it.
template <class Call>
auto checked(const fs::path& path, const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (const int code = errno; code != EINTR) throw FileError(code, path.string());
  }
}

/// Whether there is a file. A folder, pipe or device in its place is an error.
bool regular_file_exists(const fs::path& path) {
  if (path.native().find('\0') != std::string::npos) throw OptionError("a path cannot hold a null character");
  std::error_code unseen;
  const fs::file_status status = fs::status(path, unseen);
  if (fs::is_directory(status)) throw FileError(EISDIR, path.string());
  if (fs::is_other(status)) throw FileError(EINVAL, path.string(), "Not a regular file");
  return fs::exists(status);
}

fs::path unless_irregular(const fs::path& path) {
  regular_file_exists(path);
  return path;
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  if (!error) target = fs::weakly_canonical(target, error);
  if (error) throw FileError(error.value(), path.string());
  return target;
}

OpenFile::OpenFile(const fs::path& path, int flags, unsigned mode, fs::path shown)
    : shown_(std::move(shown)),
      descriptor_(checked(shown_, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); })) {}

OpenFile::OpenFile(const fs::path& path) : OpenFile(unless_irregular(path), O_RDONLY, 0, path) {}

OpenFile::~OpenFile() { ::close(descriptor_); }

std::int64_t OpenFile::size() const {
  return checked(shown_, [&] { return ::lseek(descriptor_, 0, SEEK_END); });
}

void OpenFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto done =
        checked(shown_, [&] { return ::pread(descriptor_, bytes.data(), bytes.size(), offset); });
    if (done == 0) throw FileError(EIO, shown_.string(), "The file shrank while it was read");
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void OpenFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto done =
        checked(shown_, [&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void OpenFile::sync() const {
  // EINVAL says that the file system has no such call, as some have none for folders.
  checked(shown_, [&] { return ::fsync(descriptor_) == 0 || errno == EINVAL ? 0 : -1; });
}

void OpenFile::copy_access(const fs::path& other) const {
  struct stat status{};
  checked(shown_, [&] { return ::stat(other.c_str(), &status); });
  const bool same_group = ::fchown(descriptor_, status.st_uid, status.st_gid) == 0 ||
                          ::fchown(descriptor_, -1, status.st_gid) == 0;
  // The old group's rights must not pass to another. Where there are no permissions, this fails harmlessly.
  ::fchmod(descriptor_, status.st_mode & (same_group ? 0777U : 0707U));
}

Replacement::Replacement(const fs::path& path, std::string_view draft_prefix)
    : target_(resolved(path)),
      draft_(target_.parent_path() / concat(draft_prefix, ::getpid(), "-", std::random_device()(), ".tmp")),
      replaces_(regular_file_exists(path)),
      file_(draft_, O_WRONLY | O_CREAT | O_EXCL, replaces_ ? 0600 : 0666, path) {}

Replacement::~Replacement() { ::unlink(draft_.c_str()); }

void Replacement::commit() const {
  if (replaces_) file_.copy_access(target_);
  file_.sync();
  const OpenFile folder(target_.parent_path(), O_RDONLY | O_DIRECTORY, 0, target_.parent_path());
  checked(target_, [&] { return ::rename(draft_.c_str(), target_.c_str()); });
  folder.sync();
}

}  // namespace driftmf::model_file
