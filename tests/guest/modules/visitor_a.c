// SPDX-License-Identifier: GPL-2.0-only
#define VISITOR first
#include "visitor.h"
