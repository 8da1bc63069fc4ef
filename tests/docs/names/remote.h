extern ferry_link *local_link, *remote_link;
extern cl_kernel local_kernel, remote_kernel;
extern ferry_buffer *buffer;
#define round the_round
extern int round;
