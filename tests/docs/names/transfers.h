extern void *mine;
