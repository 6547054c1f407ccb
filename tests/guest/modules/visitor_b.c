// SPDX-License-Identifier: GPL-2.0-only
#define VISITOR_BODY second_body
#include "visitor.h"
