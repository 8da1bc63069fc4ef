extern ferry_buffer *grid, *next;
extern void *memory;
extern size_t width, height;
