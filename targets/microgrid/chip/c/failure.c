/* C4SNetFail. It has an ELF section of its own, so that a program without it links no vsnprintf. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime.h"

__attribute__((section(".text.C4SNetFail"))) void C4SNetFail(void *handle, const char *format,
                                                             ...) {
  struct run *run = handle;
  const struct station *box = station_of(run->frame.call);
  va_list values, again;
  va_start(values, format);
  va_copy(again, values);
  char first;
  long length = format ? max(vsnprintf(&first, 1, format, values), 0) : 0;
  char *text = SNetMemAlloc(length + 1);
  if (length) vsnprintf(text, length + 1, format, again);
  va_end(again);
  va_end(values);

  /* The box may have freed the fields that it was given, so they are cleared. That is done in a
   * copy, because the call still needs its record. */
  word record[box->layout->stride / sizeof(word)];
  copy_record((char *)record, run->frame.current, box->layout->stride);
  for (word n = 0; n < box->member_count; n++) AT(word, (char *)record, box->members[n].offset) = 0;

  word size = sizeof(struct header) + sizeof record,
       end = size + pack_fields(NULL, box->layout, (char *)record);
  char *message = SNetMemAlloc(end + length);
  AT(struct header, message, 0) =
      (struct header){MSG_FAILURE, box->number, length, box->layout->number, 1};
  copy_record(message + sizeof(struct header), (char *)record, sizeof record);
  pack_fields(message + size, box->layout, (char *)record);
  memcpy(message + end, text, length);
  note_fault();
  mg_send(message, end + length);
  free(message);
  free(text);
}
