/* A `strip` is grey bytes, row by row. It starts with a margin on all sides, and each of the two
   filters uses up one pixel of it. */
enum { STRIP_ROWS = 32, MARGIN = 2 };
