/* State that boxes share. It lives in meeting.c, because snetc runs the boxes of a file with
   writable static data one at a time. */

/* Returns once `party` calls have arrived. */
void meeting_await(int party);

/* Stays in one of four rooms for a while, and returns how many calls were in it. */
int meeting_visit(int room);
