#include "Source.h"
