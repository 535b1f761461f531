/* For rv64imafd the compiler picks libraries that were built without the M extension. They call
 * these to multiply and divide, and libgcc's versions would do that one bit at a time. */

long __muldi3(long a, long b) { return (long)((unsigned long)a * (unsigned long)b); }
long __divdi3(long a, long b) { return a / b; }
long __moddi3(long a, long b) { return a % b; }
unsigned long __udivdi3(unsigned long a, unsigned long b) { return a / b; }
unsigned long __umoddi3(unsigned long a, unsigned long b) { return a % b; }
__extension__ unsigned __int128 __multi3(unsigned __int128 a, unsigned __int128 b) { return a * b; }

/* libgcc keeps these in one object with the divisions above, so they must be replaced together. */
int __divsi3(int a, int b) { return a / b; }
int __modsi3(int a, int b) { return a % b; }
unsigned __udivsi3(unsigned a, unsigned b) { return a / b; }
unsigned __umodsi3(unsigned a, unsigned b) { return a % b; }
unsigned long __hidden___udivdi3(unsigned long a, unsigned long b) { return a / b; }
