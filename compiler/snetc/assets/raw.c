/* What the adapters of all raw boxes share. */
#include <C4SNet.h>
#include <snetout.h>

struct call {
    snet_handle_t handle;
    void *hnd;
    /* The input's fields, and the pointer that the box got for each. */
    int count;
    c4snet_data_t **fields;
    void **pointers;
};

/* Gives the box a pointer for each field: the pointer that the field holds, or else the address of its elements. */
static inline void open_fields(struct call *call)
{
    for (int n = 0; n < call->count; n++) {
        c4snet_data_t *field = call->fields[n];
        int opaque = field && C4SNetGetType(field) == CTYPE_pointer && C4SNetArraySize(field) == 1;
        void *data = C4SNetGetData(field);
        call->pointers[n] = opaque ? *(void **)data : data;
    }
}

static inline void *close_fields(struct call *call)
{
    for (int n = 0; n < call->count; n++) C4SNetFree(call->fields[n]);
    return call->hnd;
}

/* The field for a pointer that the box emits: the input field that it came from, or else a new one that holds it. */
__attribute__((unused)) static inline c4snet_data_t *field_for(struct call *call, void *pointer)
{
    for (int n = 0; n < call->count; n++)
        if (call->pointers[n] == pointer) return C4SNetShallowCopy(call->fields[n]);
    return pointer ? C4SNetCreate(CTYPE_pointer, 1, &pointer) : NULL;
}
