#include "check/core/model/blind_spots.h"

struct ck_blind_spots ck_blind_spots;
