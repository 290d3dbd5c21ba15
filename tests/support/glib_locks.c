/* Tells ThreadSanitizer of GLib's locks, which are bare futexes in a library that it cannot see into.
 * The linker's --wrap sends pgokit's calls here. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): only the linker uses these. */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(g_mutex_lock);
WRAPPED(g_mutex_unlock);
WRAPPED(g_cond_wait);
WRAPPED(g_once_init_enter);
WRAPPED(g_once_init_leave);
WRAPPED(g_get_home_dir);
WRAPPED(g_get_user_cache_dir);

void __wrap_g_mutex_lock(GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

void __wrap_g_cond_wait(GCond *condition, GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_once_init_enter(volatile void *flag) {
    gboolean is_first = __real_g_once_init_enter(flag);
    __tsan_acquire((void *)flag);
    return is_first;
}

void __wrap_g_once_init_leave(volatile void *flag, gsize value) {
    __tsan_release((void *)flag);
    __real_g_once_init_leave(flag, value);
}

/* These work out their answers once, under a lock of GLib's own. */
static const char *ask_in_turn(const char *question(void)) {
    static GMutex lock;
    __wrap_g_mutex_lock(&lock);
    const char *answer = question();
    __wrap_g_mutex_unlock(&lock);
    return answer;
}

const char *__wrap_g_get_home_dir(void) {
    return ask_in_turn(__real_g_get_home_dir);
}

const char *__wrap_g_get_user_cache_dir(void) {
    return ask_in_turn(__real_g_get_user_cache_dir);
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
