#version 130
#extension GL_EXT_demote_to_helper_invocation : require
void main() {
    gl_FragColor = vec4(helperInvocationEXT()); // unsupported at 25: GL_EXT_demote_to_helper_invocation
}
