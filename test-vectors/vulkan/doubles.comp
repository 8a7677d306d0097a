#version 450
layout(binding = 0) buffer Values { double value; };
void main() {
    value *= 3.0;
}
