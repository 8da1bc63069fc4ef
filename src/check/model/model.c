#include "check/model/model.h"

struct ck_blind_spots ck_blind_spots;
struct ck_observer ck_observer;
