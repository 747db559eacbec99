#pragma once

#include <memory>
#include <mutex>

#include <gmime/gmime.h>

namespace reality::connectors {

template <typename T>
using Owned = std::unique_ptr<T, decltype(&g_object_unref)>;

template <typename T>
Owned<T> own(T* object) {
    return {object, g_object_unref};
}

/// Hold it while using GMime, whose tables all threads share under locks that ThreadSanitizer cannot check.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_gmime() {
    static std::once_flag started;
    static std::mutex mutex;
    std::call_once(started, g_mime_init);
    return std::unique_lock(mutex);
}

}  // namespace reality::connectors
