#ifndef CLI_BOOST_SUMMARY_H
#define CLI_BOOST_SUMMARY_H

#include "boost/tally.h"

/* Prints the tally that is in the file, on standard error. */
void boost_summary_print(int file);

#endif
