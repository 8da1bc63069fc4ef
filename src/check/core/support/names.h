#ifndef CK_NAMES_H
#define CK_NAMES_H

/* A copy that is never freed, so that history can name kernels that are gone. Equal names share
 * one. NULL stays NULL. The caller serialises calls. */
const char *ck_name(const char *text);

#endif
