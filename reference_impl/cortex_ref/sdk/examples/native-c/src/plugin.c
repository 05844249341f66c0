/* Two tools: `context` repeats the invocation that it was given, and `badge` returns an image. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cortex_plugin.h"

#define NO_INPUT "\"input_schema\":{\"type\":\"object\",\"properties\":{}}"
#define QUIET "\"emits_progress\":false,\"emits_observer_text\":false,\"background_safe\":true"

static const char *const DESCRIPTORS[] = {
    "{\"name\":\"context\",\"description\":\"Show who is calling.\"," NO_INPUT ",\"capabilities\":{" QUIET "}}",
    "{\"name\":\"badge\",\"description\":\"Make a badge.\"," NO_INPUT ",\"timeout_secs\":5,\"capabilities\":{" QUIET
    ",\"effects\":[{\"kind\":\"generate_media\",\"reversibility\":\"partially_reversible\","
    "\"confirmation\":\"always\",\"dry_run\":\"not_supported\"}]}}",
};
static const CortexBuffer EMPTY = {NULL, 0, 0};

static CortexBuffer copy_of(const char *text) {
    size_t len = strlen(text);
    uint8_t *ptr = malloc(len);
    return ptr ? (CortexBuffer){memcpy(ptr, text, len), len, len} : EMPTY;
}

static int is(CortexBuffer buffer, const char *text) {
    return buffer.len == strlen(text) && memcmp(buffer.ptr, text, buffer.len) == 0;
}

/* A result whose output is `text`, escaped for JSON. */
static CortexBuffer answer(CortexBuffer text) {
    size_t cap = text.len * 6 + 64;
    char *start = malloc(cap), *end = start;
    if (!start) return EMPTY;
    end += sprintf(end, "{\"output\":\"");
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.ptr[i];
        end += sprintf(end, byte < 0x20 || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    end += sprintf(end, "\",\"media\":[],\"is_error\":false}");
    return (CortexBuffer){(uint8_t *)start, (size_t)(end - start), cap};
}

static CortexBuffer plugin_info(void *plugin) {
    (void)plugin;
    return copy_of("{\"name\":\"native-c\",\"version\":\"0.1.0\",\"description\":\"An example in C\"}");
}

static size_t tool_count(void *plugin) {
    (void)plugin;
    return sizeof DESCRIPTORS / sizeof *DESCRIPTORS;
}

static CortexBuffer tool_descriptor(void *plugin, size_t index) {
    return index < tool_count(plugin) ? copy_of(DESCRIPTORS[index]) : EMPTY;
}

static CortexBuffer tool_execute(void *plugin, CortexBuffer name, CortexBuffer input, CortexBuffer invocation) {
    (void)plugin;
    (void)input;
    if (is(name, "context")) return answer(invocation);
    if (is(name, "badge"))
        return copy_of("{\"output\":\"Made a badge.\",\"is_error\":false,\"media\":[{\"media_type\":\"image\","
                       "\"mime_type\":\"image/svg+xml\",\"url\":\"data:image/svg+xml,%3Csvg/%3E\"}]}");
    return copy_of("{\"output\":\"unknown tool\",\"media\":[],\"is_error\":true}");
}

static void buffer_free(CortexBuffer buffer) { free(buffer.ptr); }

int32_t cortex_plugin_init(const CortexHostApi *host, CortexPluginApi *out) {
    if (!host || !out) return -1;
    if (host->abi_version != CORTEX_ABI_VERSION) return -2;
    /* The state must not be null, even where there is none to keep. */
    *out = (CortexPluginApi){
        CORTEX_ABI_VERSION, malloc(1), plugin_info, tool_count, tool_descriptor, tool_execute, free, buffer_free,
    };
    return 0;
}
