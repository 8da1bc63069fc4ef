target_sources(clferry_tool PRIVATE
    advice.c
    methods.c
    report_json.c
    report_text.c
    survey.c)
