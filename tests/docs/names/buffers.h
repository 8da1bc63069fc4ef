extern ferry_buffer *buffer, *a, *b;
extern void *memory;
extern float factor;
extern cl_event done;
void fill(void *bytes);
int CLBlastSscal(size_t n, float alpha, cl_mem x, size_t offset, size_t increment,
                 cl_command_queue *on, cl_event *end);
