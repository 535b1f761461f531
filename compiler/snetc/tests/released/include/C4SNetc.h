/* Old boxes may include this name. It declared a plug-in of the 2013 compiler,
   and nothing that a box can call. */
#include "C4SNet.h"
