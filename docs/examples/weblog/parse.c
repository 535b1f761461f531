/* Takes apart a line of the common or the combined log format:
   10.0.0.7 - - [02/Mar/2026:10:00:01 +0000] "GET /shop?page=2 HTTP/1.1" 200 5120 ... */
#include <string.h>

#include "C4SNet.h"

/* What follows the next `mark`; NULL if there is none, or if `text` is NULL. */
static const char *after(const char *text, const char *end, char mark)
{
    const char *found = text ? memchr(text, mark, end - text) : NULL;
    return found ? found + 1 : NULL;
}

/* The number that the text starts with. It is 0 for the `-` of a reply without a body. */
static long number(const char *text, const char *end)
{
    long value = 0;
    for (int digits = 0; digits < 18 && text < end && *text >= '0' && *text <= '9'; digits++)
        value = 10 * value + (*text++ - '0');
    return value;
}

void *parse(void *hnd, c4snet_data_t *line)
{
    /* A line has a length, and no NUL at its end. */
    const char *text = C4SNetGetData(line), *end = text + C4SNetArraySize(line);
    const char *url = after(after(text, end, '"'), end, ' ');
    const char *protocol = after(url, end, ' ');
    const char *status = after(protocol, end, ' ');
    const char *size = after(status, end, ' ');
    long code = size ? number(status, end) : 0;

    if (code >= 100 && code <= 599) {
        const char *query = after(url, protocol, '?');
        size_t length = (query ? query : protocol) - 1 - url;
        C4SNetOut(hnd, 1, C4SNetString(url, length), (int)code, number(size, end));
    } else {
        C4SNetFail(hnd, "this is no line of an access log");
    }
    C4SNetFree(line);
    return hnd;
}
