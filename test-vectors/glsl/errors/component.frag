#version 440
layout(location = 0, component = 1) in float second; // unsupported at 1: layout(component)
void main() {}
