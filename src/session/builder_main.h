// The process of a background build.
#pragma once

// Builds and warms the kernels that its parent asks for. Returns the exit status.
int builder_run(void);
