// SPDX-License-Identifier: GPL-2.0-only
#define VISITOR_BODY first_body
#include "visitor.h"
