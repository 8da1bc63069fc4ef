struct node {
    int key;
    ferry_ref child;
};
global struct node *parent;
global void *base;
