/* Cortex native plugin ABI, version 1. A plugin is a shared library that exports cortex_plugin_init. */
#ifndef CORTEX_PLUGIN_H
#define CORTEX_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CORTEX_ABI_VERSION 1

/* UTF-8 with no terminator, passed by value. A null ptr or a len of 0 is empty.
 * The host's buffers are lent for one call: neither free nor keep them.
 * Each buffer that the plugin returns comes back once, unchanged, to buffer_free. */
typedef struct {
    uint8_t *ptr;
    size_t len;
    size_t cap;
} CortexBuffer;

typedef struct {
    uint32_t abi_version;
} CortexHostApi;

/* No member may be null. */
typedef struct {
    uint32_t abi_version;
    void *plugin;
    /* {"name", "version", "description"} */
    CortexBuffer (*plugin_info)(void *plugin);
    size_t (*tool_count)(void *plugin);
    /* {"name", "description", "input_schema", "timeout_secs"?, "capabilities": {"emits_progress",
     * "emits_observer_text", "background_safe", "effects"?}}, or empty for an index out of range. */
    CortexBuffer (*tool_descriptor)(void *plugin, size_t index);
    /* The name is plain text, and the other two are JSON. Called from several threads at once.
     * Returns {"output": "...", "media": [], "is_error": false}, with all three keys, even for an unknown tool. */
    CortexBuffer (*tool_execute)(void *plugin, CortexBuffer name, CortexBuffer input, CortexBuffer invocation);
    void (*plugin_drop)(void *plugin);
    void (*buffer_free)(CortexBuffer buffer);
} CortexPluginApi;

/* Returns 0, or -1 for a null pointer, or -2 for a host of another ABI version. */
__attribute__((visibility("default"))) int32_t cortex_plugin_init(const CortexHostApi *host, CortexPluginApi *out);

#ifdef __cplusplus
}
#endif

#endif
