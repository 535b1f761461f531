// Boxes with three kinds of timing. boxes.c has the same functions.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSED */

// Combinational.
module twice (
  input clk, rst, in_valid, in_last, out_ready, in_a_present,
  input [31:0] in_a,
  output in_ready, out_valid, out_last, out_a_present,
  output [31:0] out_a
);
  assign in_ready = out_ready;
  assign out_valid = in_valid;
  assign out_last = in_last;
  assign {out_a_present, out_a} = {in_a_present, in_a << 1};
endmodule

// A pipeline of two stages. It has two variants, and drops some records.
module sift (
  input clk, rst, in_valid, in_last, out_ready, in_a_present,
  input [31:0] in_a,
  output in_ready, out_last, out_a_present, out_p_present,
  output reg out_valid,
  output [31:0] out_a,
  output [63:0] out_p
);
  reg valid;
  reg [31:0] first, a;
  assign in_ready = !out_valid || out_ready;
  always @(posedge clk)
    if (rst) {out_valid, valid} <= 2'b00;
    else if (in_ready) {out_valid, valid, a, first} <= {valid, in_valid, first, in_a};
  assign {out_last, out_a_present, out_p_present} = {1'b1, a[1:0] != 2'd0, a[1:0] == 2'd2};
  assign out_a = a[0] ? {a[31], a[31:1]} : a;
  assign out_p = {{16{a[31]}}, a, 16'd0};
endmodule

// Up to three outputs, and then a transfer without a record, at which it takes its input.
module spread (
  input clk, rst, in_valid, in_last, out_ready, in_a_present, in_lim_present,
  input [31:0] in_a, in_lim,
  output in_ready, out_valid, out_last, out_a_present, out_d_present,
  output [31:0] out_a, out_d
);
  reg [1:0] i;
  assign out_valid = in_valid;
  assign out_last = i == in_a[1:0];
  assign in_ready = out_ready && out_last;
  always @(posedge clk)
    if (rst) i <= 2'd0;
    else if (out_valid && out_ready) i <= out_last ? 2'd0 : i + 2'd1;
  assign {out_a_present, out_d_present} = {2{!out_last}};
  assign {out_a, out_d} = {in_a ^ in_lim, 30'd0, i};
endmodule
