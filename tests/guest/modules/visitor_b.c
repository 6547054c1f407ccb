// SPDX-License-Identifier: GPL-2.0-only
#define VISITOR second
#include "visitor.h"
