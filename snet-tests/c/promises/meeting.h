/* State that boxes share. meeting.c is linked as a library, because snetc runs the boxes that can
   reach writable static data in their own files one call at a time. */

/* Returns once `party` calls have arrived. */
void meeting_await(int party);

/* Stays in one of four rooms for a while, and returns how many calls were in it. */
int meeting_visit(int room);
