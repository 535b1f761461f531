// Uses each part of C++ that needs support at run time.
#include <C4SNet.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

namespace {

struct Banner {
    Banner() { puts("constructed"); }
    ~Banner() { puts("destroyed"); }
} const banner;

struct Shape {
    virtual ~Shape() {}
    virtual int area() const = 0;
};

struct Square : Shape {
    int side;
    explicit Square(int side) : side(side) {}
    int area() const override { return side * side; }
};

struct alignas(256) Strip : Shape {
    int count, *widths;
    explicit Strip(int count) : count(count), widths(new int[count])
    {
        for (int n = 0; n < count; n++) widths[n] = n;
    }
    ~Strip() override { delete[] widths; }
    int area() const override
    {
        int sum = 0;
        for (int n = 0; n < count; n++) sum += widths[n];
        return sum;
    }
};

int inner_margin()
{
    static const int margin = (puts("inner"), 1000);
    return margin;
}

// So slow that other calls arrive while it is being initialised.
int outer_margin()
{
    static const int margin = (usleep(2000), puts("outer"), 2 * inner_margin());
    return margin;
}

} // namespace

extern "C" void *measure(void *hnd, int n)
{
    Shape *volatile shape = n % 2 ? static_cast<Shape *>(new Square(n)) : new Strip(n);
    int misaligned = n % 2 ? 0 : reinterpret_cast<uintptr_t>(shape) % alignof(Strip);
    C4SNetOut(hnd, 1, shape->area() + outer_margin() + misaligned);
    delete shape;
    return hnd;
}
