/* With --check-boxes, tells the runtime where each field is made. C4SNet.h includes this file. */

/* Returns `field`. */
c4snet_data_t *snet_rt_made_at(c4snet_data_t *field, const char *file, int line);

#define C4SNetCreate(...) snet_rt_made_at(C4SNetCreate(__VA_ARGS__), __FILE__, __LINE__)
#define C4SNetAlloc(...) snet_rt_made_at(C4SNetAlloc(__VA_ARGS__), __FILE__, __LINE__)
#define C4SNetAllocShaped(...) snet_rt_made_at(C4SNetAllocShaped(__VA_ARGS__), __FILE__, __LINE__)
#define C4SNetDeepCopy(...) snet_rt_made_at(C4SNetDeepCopy(__VA_ARGS__), __FILE__, __LINE__)
#define C4SNetString(...) snet_rt_made_at(C4SNetString(__VA_ARGS__), __FILE__, __LINE__)
