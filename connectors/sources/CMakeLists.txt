reality_program(reality-connector FOLDERS . exec LINK reality::kit)
