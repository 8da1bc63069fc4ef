extern ferry_channel *channel;
extern float points[512][2], lengths[512];
