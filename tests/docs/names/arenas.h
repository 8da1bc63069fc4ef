struct node {
    int key;
    ferry_ref child;
};
extern struct roots {
    struct node *first;
} roots;
extern struct node *parent, *child;
extern ferry_arena *arena, *nodes, *strings;
extern ferry_buffer *results;
extern size_t items;
extern void *table;
