// Counts the bits that are set in a byte. It has one output for each input, in the same clock cycle.
module ones (
  input         clk, rst,
  input         in_valid, in_last, in_byte_present,
  input  [31:0] in_byte,
  output        in_ready,
  input         out_ready,
  output        out_valid, out_last, out_count_present,
  output [31:0] out_count
);
  assign in_ready = out_ready;
  assign out_valid = in_valid;
  assign out_last = in_last;
  assign out_count_present = 1'b1;
  assign out_count = $countones(in_byte[7:0]);
endmodule
